"""A support vector machine, with a radial kernel by default."""

from sklearn.svm import SVC

from markerlab.methods.declaration import Method, between

METHOD = Method(
    "svm",
    SVC,
    __name__,
    space={"C": between(0.01, 100.0, log=True), "gamma": between(1e-5, 1.0, log=True)},
    embeds_rows=lambda estimator, X: True,  # support vectors are training rows
)
