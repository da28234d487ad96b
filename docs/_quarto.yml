# build.py adds every other notebook to the sidebar, under "Building blocks".
project:
  type: website
  resources: [LICENSE, data/wordnet/LICENSE]  # From the repository's root

format:
  html:
    theme: default
    css: styles.css
    toc: true
    toc-depth: 2
    toc-expand: true
    html-math-method: mathml  # Needs no network
    html-table-processing: none
    tbl-colwidths: false
    code-overflow: wrap
    grid:
      sidebar-width: 270px
      body-width: 960px
      margin-width: 180px

website:
  title: procmine
  search: true
  sidebar:
    style: docked
    collapse-level: 1
    contents:
      - text: Overview
        href: index.ipynb
      - guides/quickstart.ipynb
      - section: On your own data
        contents:
          - guides/logs.ipynb
          - guides/sequences.ipynb
          - guides/streams.ipynb
          - guides/matching.ipynb
          - guides/pipelines.ipynb
          - guides/datasets.ipynb
      - section: Explorers
        contents:
          - sequences/explorer.ipynb
          - streams/explorer.ipynb
          - matching/explorer.ipynb
      - section: Methods for whole paths
        contents:
          - sequences/flowminer/flowminer.ipynb
          - sequences/consequence/consequence.ipynb
          - sequences/rules/gerd.ipynb
          - sequences/baselines/simple.ipynb
          - sequences/baselines/dats.ipynb
          - sequences/baselines/lstm.ipynb
          - sequences/baselines/boomer.ipynb
      - section: Methods for streams
        contents:
          - streams/mixer/mixer.ipynb
          - streams/cnapwp/cnapwp.ipynb
          - streams/cnapwp/ablation.ipynb
          - streams/cnapwp/tuning.ipynb
          - streams/baselines/ngram.ipynb
          - streams/baselines/tfclpm.ipynb
          - streams/baselines/dynatrain.ipynb
          - streams/baselines/last_drift.ipynb
          - streams/baselines/landmark.ipynb
          - streams/baselines/gan.ipynb
          - drifts/online.ipynb
          - streams/study/composer.ipynb
      - section: Methods for matching
        contents:
          - matching/learned/learned.ipynb
          - matching/markov/markov.ipynb
          - matching/baselines/simple.ipynb
          - matching/collections/search.ipynb
      - section: Pipelines
        contents:
          - pipelines/sequences.ipynb
          - pipelines/stream.ipynb
          - pipelines/match.ipynb
          - pipelines/sequence_experiments.ipynb
          - pipelines/stream_experiments.ipynb
          - pipelines/match_experiments.ipynb
      - guides/results.ipynb
      - guides/reference.ipynb
      - guides/formats.ipynb
      - guides/architecture.ipynb
      - text: Changes
        href: CHANGELOG.md
