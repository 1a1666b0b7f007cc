# Heart disease of any grade against none, with fairness by sex (1 is male). Put processed.cleveland.data beside this
# file; it is part of the "Heart Disease" data of Janosi, Steinbrunn, Pfisterer and Detrano in the UCI Machine Learning
# Repository (CC BY 4.0).
#   python -m study.run examples/cleveland.yaml --out runs/cleveland
data: processed.cleveland.data
table:
  names: [age, sex, cp, trestbps, chol, fbs, restecg, thalach, exang, oldpeak, slope, ca, thal, num]
target: num
classes: {healthy: [0], ill: [1, 2, 3, 4]}
sensitive: [sex]
sensitive_as_features: true
