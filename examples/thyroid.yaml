# Thyroid function from five laboratory tests. new-thyroid.data is part of the "Thyroid Disease" data, by Coomans, in the
# UCI Machine Learning Repository (CC BY 4.0).
# Put the data beside this file, then:  python -m study.run examples/thyroid.yaml --out runs/thyroid
data: new-thyroid.data
table:
  names: [diagnosis, T3 resin uptake, thyroxine, triiodothyronine, TSH, TSH response]
target: diagnosis
classes: {normal: 1, hyper: 2, hypo: 3}
