# Eight kinds of mouse from protein levels, 15 measurements a mouse. Data_Cortex_Nuclear.xls is the "Mice Protein
# Expression" data of Higuera, Gardiner and Cios in the UCI Machine Learning Repository (CC BY 4.0).
# Put the data beside this file, then:  python -m study.run examples/mice.yaml --out runs/mice
data: Data_Cortex_Nuclear.xls
target: class
drop: [Genotype, Treatment, Behavior]  # together they spell the class
group: MouseID
group_pattern: (.*)_
