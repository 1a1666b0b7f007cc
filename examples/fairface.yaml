# Gender from faces with PanVAE, with fairness by race. Unpack FairFace (Kärkkäinen and Joo 2021, CC BY 4.0) into a
# folder `fairface` beside this file. Its labels are how annotators perceived the people, not what those reported.
#   python -m study.run examples/fairface.yaml --out runs/fairface
data: fairface/fairface_label_train.csv
test: fairface/fairface_label_val.csv
target: gender
sensitive: [race]
compare: [{race: White}, {race: Black}]
model: panvae
images: {size: 32, channels: 1}
trials: 4
