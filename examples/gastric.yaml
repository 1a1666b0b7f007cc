# Gastric cancer, benign disease and health, from urine metabolites (Chan et al. 2016; Metabolomics Workbench PR000699,
# CC BY 4.0). GastricCancer_NMR.xlsx is in the GitHub repository CIMCB/MetabWorkflowTutorial.
# Put the data beside this file, then:  python -m study.run examples/gastric.yaml --out runs/gastric
data: GastricCancer_NMR.xlsx
table: {sheet: Data}
target: Class
drop_rows: {SampleType: QC}  # quality controls
id: SampleID
drop: [Idx]
log: all
