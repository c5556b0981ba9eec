"""Scoring a file through MLflow's Python interface. Arguments: MODEL FILE OUT."""

import os
import sys

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import mlflow.pyfunc
import pandas as pd

model, file, out = sys.argv[1:]
table = pd.read_csv(file)
answers = pd.DataFrame(mlflow.pyfunc.load_model(model).predict(table.iloc[:, 3:]))
answers.set_index(table["id"]).to_csv(out)
