"""From a table of features to a fuzzy consensus, and on to objects that it has not seen."""

from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

import fcesqp_model as fc

features, cultivars = load_wine(return_X_y=True, as_frame=True)
seen, new = train_test_split(features, test_size=30, random_state=0)

model = fc.FCESQP(n_clusters=3, solver="native").fit(seen)
print(model.result_.summary())

print("\nThe five wines that are hardest to place:")
print(model.result_.object_table().nlargest(5, "uncertainty").round(2))

agreement = fc.metrics.nmi(cultivars[new.index], model.predict(new))
print(f"\nNMI between the cultivars and the clusters of {len(new)} new wines: {agreement:.2f}")
