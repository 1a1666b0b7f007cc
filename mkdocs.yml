site_name: protostudy
site_description: Find a classifier for your data, and learn how far its score and its explanations hold.
use_directory_urls: false  # so that the built manual opens from the disk
exclude_docs: |
  hooks.py
  __pycache__/
hooks: [docs/hooks.py]

theme:
  name: material
  font: false  # the manual fetches nothing
  features: [navigation.tabs, navigation.footer, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
      toggle: {icon: material/weather-night, name: Dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
      toggle: {icon: material/weather-sunny, name: Light}

markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}  # many name a type only in the signature
            heading_level: 3
            members_order: source
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            filters: ["!^_"]

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

nav:
  - Start:
      - index.md
      - tutorial.md
  - How to:
      - how-to/browser.md
      - how-to/own-table.md
      - how-to/paper.md
      - comparing.md
      - how-to/notebook.md
      - Predict new cases: predicting.md
      - Study photographs: photographs.md
      - Study other models: other-models.md
      - Use a cluster: cluster.md
      - Use a GPU: gpus.md
      - Search with your own Ray Tune: tune.md
  - Concepts:
      - concepts.md
      - glossary.md
      - Methods in full:
          - methods.md
          - verdicts.md
          - reproducibility.md
          - effects.md
          - clinical.md
          - panels.md
          - fairness.md
          - families.md
          - heat-maps.md
          - stopping.md
      - Models:
          - gmlvq.md
          - lgmlvq.md
          - networks.md
  - Reference:
      - spec.md
      - tables.md
      - columns.md
      - preprocessing.md
      - images.md
      - results.md
      - dashboard.md
      - api.md
      - folder.md
      - development.md
  - Validation:
      - validation.md
      - error-rates.md
      - papers.md
      - benchmarks.md
      - speed.md
