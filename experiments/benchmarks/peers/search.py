"""Plain nested cross-validation on two cores, which prints its AUC. Arguments: FILE METHOD REPEATS."""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

file, method, repeats = sys.argv[1:]
table = pd.read_csv(file)
model, grid, scoring = {
    "logistic": (LogisticRegression(), {"model__C": np.logspace(-4, 2, 20)}, "neg_log_loss"),
    "forest": (RandomForestClassifier(100), {"model__max_features": np.linspace(0.05, 0.6, 20)}, "roc_auc"),
}[method]
steps = [("impute", SimpleImputer(strategy="median")), ("scale", StandardScaler()), ("model", model)]
search = GridSearchCV(Pipeline(steps), grid, scoring=scoring, cv=5)
outer = RepeatedStratifiedKFold(n_splits=5, n_repeats=int(repeats), random_state=0)
X = table.iloc[:, 3:].to_numpy()
print(cross_val_score(search, X, table["y"], scoring="roc_auc", cv=outer, n_jobs=2).mean())
