site_name: boxless
strict: true
use_directory_urls: false  # so that site/index.html opens without a server

theme:
  name: material
  font: false  # the pages fetch nothing
  features: [content.code.copy, navigation.footer, navigation.sections]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            merge_init_into_class: true
            members_order: source
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            filters: ["!^_"]

nav:
  - Start:
      - Overview: index.md
      - Tutorial: tutorial.md
      - Practice: practice.md
      - Glossary: glossary.md
  - How to:
      - Ask in words: words.md
      - Label your own videos: own-labels.md
      - Work with BORIS and ELAN: coding-tools.md
      - Run and rerun: running.md
      - Audit and correct: audit.md
      - Predict: predict.md
      - Total a study's clips: totals.md
      - Watch and label events: video-page.md
      - Choose a detector: detectors.md
      - Locate objects: localization.md
      - Use a cluster: cluster.md
      - Add a method: plugins.md
      - Make the paper's tables: paper-tables.md
  - Reference:
      - Settings: settings.md
      - Label files: label-files.md
      - Datasets: datasets.md
      - Localization's datasets: localization-data.md
      - Checks and reruns: workflow.md
      - Result files: tables.md
      - Audit files: audit-files.md
      - Prediction files: prediction-files.md
      - Detectors: detector-reference.md
      - VinVL: vinvl.md
      - Method: method.md
      - Localization's methods: localization-methods.md
      - Metrics: metrics.md
      - Python API: python-api.md
      - Licences and citing: licences.md
  - Results:
      - Scene graphs: results.md
      - Localization: localization-results.md
      - Speed: speed.md
  - Contribute:
      - Development: development.md
      - Stages: stages.md
