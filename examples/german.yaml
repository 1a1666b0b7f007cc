# Credit risk. german.data is Hofmann's "Statlog (German Credit Data)" in the UCI Machine Learning Repository (CC BY 4.0).
# Its code table has errors, and sex cannot be fully recovered from the personal status (Grömping 2019).
# Put the data beside this file, then:  python -m study.run examples/german.yaml --out runs/german
data: german.data
table:
  names: [account, duration, history, purpose, amount, savings, employed since, instalment rate, personal status,
          guarantors, resident since, property, age, other plans, housing, credits, job, dependants, telephone,
          foreign worker, risk]
target: risk
classes: {good: 1, bad: 2}
sensitive: [personal status, age]
sensitive_as_features: true
bands: {age: [26]}
