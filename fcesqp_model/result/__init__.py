"""The consensus: every object's memberships, and what they say about members and clusters."""
