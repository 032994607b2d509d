# pathbook puts a part for each cohort before these.
format: jb-book
root: index
parts:
  - caption: Guide
    chapters:
      - file: own-slides
      - file: own-volumes
      - file: amyloid-fine-tuning
      - file: amyloid-model-card
      - file: evidence
      - file: references
