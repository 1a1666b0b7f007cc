# Seven kinds of image region. segmentation.data and segmentation.test are the "Image Segmentation" data of the Vision
# Group, University of Massachusetts, in the UCI Machine Learning Repository (CC BY 4.0). The test file repeats every
# training row, so the study also scores the others alone.
# Put the data beside this file, then:  python -m study.run examples/segmentation.yaml --out runs/segmentation
data: segmentation.data
test: segmentation.test
target: 1
