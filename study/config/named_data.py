"""The real data sets that have a name."""

BUILTIN = ("wine", "breast_cancer", "diabetes", "digits", "iris")  # tables that come with scikit-learn
IMAGE_SETS = ("mnist", "fashion-mnist", "quickdraw")  # `study.readers.images.downloads` finds or fetches these
TARGET = "target"  # their column of classes
