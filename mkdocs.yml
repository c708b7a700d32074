site_name: featviz_widget
site_description: See what a trained model sees, with its own prediction behind every point.
strict: true
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/examples.py]
validation:
  omitted_files: warn
  anchors: warn
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: white }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: black }
markdown_extensions: [pymdownx.superfences, { toc: { permalink: true } }]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false, warn_missing_types: false, warnings: false }
            show_source: false
            show_bases: false
            show_root_toc_entry: false
            show_signature_annotations: false
            members_order: source
            inherited_members: true
            filters: ["!^_", "!^on_"]
nav:
  - Start:
      - index.md
      - see.md
      - tutorial.md
      - teach.md
      - booster.md
      - gallery.md
      - alternatives.md
  - How to:
      - text.md
      - images.md
      - map.md
      - training.md
      - fixing.md
      - change.md
      - boundaries.md
      - sharing.md
      - together.md
      - large.md
  - Look up:
      - view.md
      - classes.md
      - models.md
      - sklearn.md
      - api.md
      - reference.md
      - glossary.md
      - limits.md
      - troubleshooting.md
  - How it works:
      - method.md
      - scores.md
      - performance.md
      - format.md
      - development.md
