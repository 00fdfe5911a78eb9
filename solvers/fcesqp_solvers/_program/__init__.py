"""A Pyomo model as sparse arrays with exact derivatives, which IPOPT and SNOPT take."""
