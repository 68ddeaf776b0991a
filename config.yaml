# Every default. Override any part in a config.yaml of the working directory, with
# --configfile FILE, or with --config 'ram={tau_r: 0.4}'. Relative paths start at the working
# directory. docs/settings.md explains how the layers combine.

plugins: []               # your own modules, for their components: see docs/plugins.md

datasets:
  demo: {format: demo, detector: pixels, matcher: layout, preset: small, model: {class_embeddings: random},
         words: {model: null}, source: demo_masks, localizer: demo}
  demo_hard: {format: demo_hard, detector: pixels, matcher: layout, preset: small, shards: 1,
              model: {class_embeddings: random}, training: {epochs: 5}, compare: [sttran_full],
              words: {model: null}, source: demo_masks, localizer: demo}
  ag: {format: action_genome, root: data/action_genome, detector: vinvl, matcher: groundingdino}
  vcoco: {format: vcoco, root: data/v-coco, source: msrc}
  vidhoi: {format: vidhoi, root: data/vidhoi}
  # Targets of localization, and its sources.
  voc07: {format: voc, root: data/VOCdevkit/VOC2007, source: pascal_context}
  coco07:
    format: coco
    root: data/coco
    source: pascal_context
    classes: [apple, giraffe, kite, microwave, snowboard, tennis racket, toilet]
  ilsvrc20:
    format: ilsvrc
    root: data/ILSVRC
    source: pascal_context
    classes: [ant, baby bed, basketball, bear, burrito, butterfly, cello, coffee maker,
              electric fan, elephant, goldfish, golfcart, monkey, pizza, rabbit, strainer,
              tape player, turtle, waffle iron, whale]
  pascal_context: {format: pascal_context, root: data/VOCdevkit/VOC2010}
  msrc: {format: msrc, root: data/msrc21, preset: small}
  demo_masks: {format: demo_masks, preset: small, shards: 1}

# What a dataset has unless it says otherwise. It may also hold `ram`, `words`, `model`,
# `training`, `seeds` and `compare`.
dataset_defaults:
  format: null            # action_genome, charades, vcoco, vidhoi or table; for localization voc, coco,
                          # ilsvrc or image_table, and for its sources pascal_context, msrc or coco_panoptic
  root: null              # the folder that holds the dataset
  detector: detr          # a name under `detectors`
  matcher: null           # a name under `matchers`; null takes surest for open, and else layout
  preset: paper           # a name under `presets`
  source: null            # the dataset whose masks lend knowledge to localization
  localizer: null         # a name under `localizers`; null takes the preset's
  classes: null           # only these object classes, on the frames or images that have one
  limit: null             # keep only this many videos a split, for a trial
  holdout: 0              # score on this share of the training split, leaving the test split unseen
  subjects: null          # most subjects a frame; null leaves it to the format
  synonyms: {}            # more detector labels for a class: {sofa/couch: [bench]}
  corrections: null       # a table of right and wrong pairs, from the report: docs/audit.md
  partly_labelled: false  # true if the time outside training spans must not teach "not happening"
  skip_unreadable: false  # list corrupt videos and missing frames instead of stopping
  shards: null            # jobs for each of frames, proposals and grounding; null takes the preset's

# What a format changes in those. Your own `dataset_defaults` lie over this.
format_defaults:
  table: {detector: open, preset: small}
  charades: {detector: open, preset: small}

# Named detectors. A new name needs a `backend`, and takes the rest from the first entry with it.
detectors:
  open:                   # finds any class by its name
    backend: open
    model: google/owlvit-base-patch32  # any OWL-ViT or OWLv2: a hub name or a folder
    calibration: {slope: 1.2, offset: 3.4}  # from this model's logit to the log-odds of a right box
    boxes_per_class: 3
    max_detections: 90
    second_looks: 2       # subjects round which a frame is searched again
    reuse_looks: true     # in a video, look again only at what has changed
    union_grid: 1
    precision: float32
  detr:
    backend: hub
    model: facebook/detr-resnet-50  # a hub name or a folder: docs/detector-reference.md
    short_side: null      # pixels; null takes the preset's
    score_threshold: 0.2
    nms_iou: 0.7          # within a class; 1 keeps every duplicate
    max_detections: 100
    union_grid: 1         # side of the stored union feature: 1, 2, 7 as published, or 0 for none
    precision: float32    # bfloat16 is faster, and changes a few detections: docs/speed.md
    features: null        # of any detector: a DINOv2, SigLIP or timm model that describes its boxes
    fast_layers: true     # false leaves frozen batch norms apart from their convolutions
  detr_plus: {backend: hub, short_side: 800}
  # Open-vocabulary models, which are asked for each class by name.
  owlv2: {backend: hub, model: google/owlv2-base-patch16-ensemble, score_threshold: 0.1}
  groundingdino: {backend: hub, model: IDEA-Research/grounding-dino-base, score_threshold: 0.25}
  learned:                # for classes that the base lacks: docs/detectors.md
    base: detr            # a name under `detectors`
    keep: null            # the classes that the base finds; null is all that it can
    method: patches       # the localization method that learns the rest from the training labels
    subject_looks: 2      # subjects around which a frame is searched again
    score_threshold: 0.01 # of the learned classes, as is
    max_detections: 20
    union_grid: 1
  vinvl:
    backend: vinvl
    weights: data/vinvl/vinvl_vg_x152c4.pth
    label_map: data/vinvl/VG-SGG-dicts-vgoi6-clipped.json
    class_map: null       # PLA's class map, in place of our synonym table
    architecture: {}      # departures from X152-C4
    score_threshold: 0.2
    min_detections: 10
    max_detections: 100
    union_grid: 1
    precision: float32
  imported:
    backend: imported
    root: data/detections # a PLA, PAWS or TRKT folder: VIDEO/FRAME/{dets,feat}.npy
    class_space: dataset  # dataset (PAWS, TRKT) or vinvl (PLA)
    label_map: data/vinvl/VG-SGG-dicts-vgoi6-clipped.json  # for the vinvl class space
    class_map: null
    union_backbone: null  # a timm model for union features; null leaves them out
    union_grid: 1
  boxes:                  # any other tool's detections: docs/detectors.md
    path: data/boxes.json # COCO JSON, or a table
    ids: null             # the COCO file that names the ids, if `path` is a bare list of results
    features: facebook/dinov2-small
    score_threshold: 0.2
    max_detections: 100
  pixels:                 # finds the demo's coloured shapes, and nothing else
    backend: pixels
    union_grid: 1

# Named matchers, extended in the same way.
matchers:
  class:
    backend: class
  groundingdino:
    backend: groundingdino
    model: IDEA-Research/grounding-dino-base  # any of its family: a hub name or a folder
    short_side: 800
    long_side: 1333
    precision: float32    # or bfloat16
    fast_layers: true     # false runs transformers' own layers in place of our quicker equals
  layout:
    backend: layout
    width: 64
    steps: 300
    bags_per_step: 128
    learning_rate: 0.003
    weight_decay: 0.01
    seed: 0
    confidence_weight: 0  # against candidates that the detector doubts
    size_weight: 0        # against a label's smaller subjects
  layout_plus: {backend: layout, confidence_weight: 4, size_weight: 3}
  surest:                 # for a detector whose confidences are calibrated, as open's are
    distance_weight: 1.2  # against an object that is apart from its subject
    likeness_weight: 6    # for one that looks like the clip's surest boxes of its class
  tst:                    # things and stuff transfer from the dataset's `source`; needs WordNet
    backend: tst

# Settings of a plug-in's dataset format or relation model, named in the same way.
formats: {}
relation_models: {}

# Named methods of localization.
methods:
  patches:                # from labels and names alone
    name_worth: 20        # a class with this many labels rests half on its name
    closer_looks: 4       # small things in a picture that get a second pass; 0 for none
    epochs: 10            # of the network that parts instances
    most_pictures: 3000   # that it learns from, which bounds its memory; all get boxes
  # Basic or Deep MIL, with some of the cues `objectness` (on unless said), `transfer` and
  # `detectors`. The last two need a source, and a similarity: app or sem.
  mil_objectness: {backend: mil}
  mil: {objectness: false}
  tst_app: {backend: mil, transfer: app}
  tst_sem: {backend: mil, transfer: sem}
  dt: {backend: mil, objectness: false, detectors: app, learns: false}
  dt_mil: {backend: mil, detectors: app}
  deep_mil: {starts_from: mil_objectness}
  deep_tst_app: {backend: deep_mil, starts_from: tst_app, transfer: app}
  deep_tst_sem: {backend: deep_mil, starts_from: tst_sem, transfer: sem}
  deep_tst_app_dets: {backend: deep_mil, starts_from: tst_app, transfer: app, detectors: sem, nearest_detectors: 3}
  tst_app_plain: &plain {backend: mil, objectness: false, transfer: app}
  tst_app_plain_lw: {<<: *plain, schemes: [lw]}
  tst_app_plain_cw: {<<: *plain, schemes: [cw]}
  tst_app_plain_aw: {<<: *plain, schemes: [aw]}
  tst_app_plain_lw_cw: {<<: *plain, schemes: [lw, cw]}
  tst_app_plain_lw_aw: {<<: *plain, schemes: [lw, aw]}
  tst_app_plain_cw_aw: {<<: *plain, schemes: [cw, aw]}

ram:
  tau_r: 0.3              # below this reliability, fall back to the class (layout and tst abstain)
  tau_gs: 0.2             # the grounding score that a match must reach

# The model of words, which answers --ask and the experiment `words`, and from which `plus` starts.
words:
  model: google/siglip-base-patch16-224  # any SigLIP of a fixed size; null goes by the boxes alone
  slope: 40               # from a sentence's fit to the log-odds that it holds, as is `offset`
  offset: -3
  distance_weight: 1      # against an object that is apart from its subject

# The commit at which a model of the Hugging Face hub is loaded: {facebook/detr-resnet-50: '1d5f…'}
# A model that is not named here is loaded as the hub's cache on this machine has it.
revisions: {}

# Where `model.class_embeddings` come from.
text_encoder: sentence-transformers/all-MiniLM-L6-v2
glove: data/glove.6B.200d.txt

# WordNet's dictionary files, for the semantic similarity of classes.
wordnet: /usr/share/wordnet

# The Slurm partition of every job that asks for a GPU. null finds one with `sinfo`.
gpu_partition: null

# Named settings of localization. A new name takes what it leaves out from `paper`.
localizers:
  paper:                  # the published sizes, where the paper gives them
    patches:              # for the method patches and the detector learned, which use nothing below
      model: facebook/dinov2-small  # a backbone, as below
      side: 364
      names: google/siglip-base-patch16-224  # a SigLIP; null leaves the classes' names unused
      precision: auto     # float32, bfloat16, or auto: bfloat16 where the device is quick at it
    backbone:
      model: facebook/dinov2-small  # any DINOv2: a hub name or a folder; null is random colour filters
      side: 686           # pictures are stretched to a square of this many pixels
      tuned_layers: 12    # the last layers, which Fast R-CNN fine-tunes
    windows:              # Edge Boxes
      count: 5000
      long_side: 500      # on a picture scaled to this size
      smallest_area: 0.005  # as a share of the picture
    segmenter: {width: 512, epochs: 20, learning_rate: 2.0e-3}
    transfer:
      neighbours: 3       # K, the source things that area weighting looks for
      criterion: corloc   # what the score's parameters maximise on the source: corloc or rank
    mil:
      rounds: 10
      folds: 10           # 1 turns multifolding off
      negatives: 5000     # hard negatives kept for each class
      regularisation: 1.0e-3
    weights: {objectness: 0.5, transfer: 0.25, detectors: 0.25}  # beside 1 for the appearance model
    fast_rcnn:
      rounds: 2           # of Deep MIL
      width: 4096
      head_epochs: 2      # on frozen feature maps, before
      epochs: 8           # fine-tuning
      windows_per_image: 64
      learning_rate: 3.0e-4
      backbone_learning_rate: 1.0e-5
    seed: 0
  small:                  # for a CPU and little data
    backbone: {side: 294, tuned_layers: 1}
    windows: {count: 500, long_side: 320}
    segmenter: {width: 128, epochs: 12}
    mil: {rounds: 6, folds: 5, negatives: 1500}
    fast_rcnn: {width: 256, head_epochs: 3, epochs: 1, learning_rate: 1.0e-3, backbone_learning_rate: 5.0e-5}
  gpu:                    # patches with DINOv2-B, on a finer grid
    patches: {model: facebook/dinov2-base, side: 518}
  demo:                   # for the rendered scenes: nothing to download
    patches: {model: null, side: 96, names: null, precision: float32}
    backbone: {model: null, side: 128}
    windows: {count: 150, long_side: 160}
    segmenter: {width: 32, epochs: 12, learning_rate: 1.0e-2}
    mil: {rounds: 4, folds: 3, negatives: 300}
    weights: {objectness: 1.0}  # with less, the seed decides between a sandwich and its lower half
    fast_rcnn: {width: 64, head_epochs: 4, epochs: 1, learning_rate: 3.0e-3}

presets:
  paper:                  # the published sizes and schedule
    short_side: 800
    shards: 16
    threads: 4            # of each detection, grounding or training job
    localizer: paper
    model:
      class_embeddings: text_encoder  # text_encoder, glove or random
      class_width: 200
      feature_width: 512  # of the subject, the object and the union
      mask_channels: 256
      layout_width: 0     # of an encoding of box geometry and confidence; the paper has none
      affinity_width: 128
      feedforward_width: 2048
      heads: 8
      spatial_layers: 1
      temporal_layers: 3
      dropout: 0.1
      feature_dropout: 0  # on the detector's features
      class_prior: 0      # the weight of how often labels give a predicate to the object's class
    training:
      epochs: 5
      least_steps: 100    # few labels get up to this many, if held-out ones agree; 0 if you set `epochs`
      init: null          # a model's folder to start from
      clips_per_step: 1
      negatives_per_frame: null  # drawn anew at each step; null takes them all
      learning_rate: 1.0e-5
      schedule: constant  # constant or cosine
      transition_learning_rate: 1.0e-3
      weight_decay: 0.01
      gradient_norm: 5
      relation_weight: 1.0
      affinity_weight: 1.0
      ranking_weight: 0.1
      ranking_margin: 1.0
      losses: {}          # of your plug-ins, beside those above: {count: {weight: 0.1}}
      precision: auto     # float32, bfloat16, or auto: bfloat16 on a GPU that has it
  small:                  # for a CPU and little data
    short_side: 480
    shards: 2
    threads: 1
    localizer: small
    model:
      class_embeddings: text_encoder
      class_width: 32
      feature_width: 32
      mask_channels: 16
      layout_width: 64
      affinity_width: 32
      feedforward_width: 256
      heads: 4
      spatial_layers: 1
      temporal_layers: 1
      dropout: 0.1
      feature_dropout: 0.3
    training:
      epochs: 10
      least_steps: 100
      clips_per_step: 4
      negatives_per_frame: 32
      learning_rate: 1.0e-3
      schedule: cosine
      transition_learning_rate: 1.0e-3
      weight_decay: 0.01
      gradient_norm: 5
      affinity_weight: 1.0
      ranking_weight: 0.1
      ranking_margin: 1.0
      precision: auto

# What the variant `plus` changes in `full`.
plus:
  detectors: {detr: detr_plus}
  matchers: {layout: layout_plus}
  model: {class_prior: 0.5}
  training: {}

# Overrides of the preset, for every dataset: training: {epochs: 10}
model: {}
training: {}

seeds: [0]                # one model each; tables give their mean and spread

# Your own experiments, each a built-in one with some of `detector`, `features`, `matcher`, `ram`,
# `words`, `model`, `training` and `seeds` replaced:  strict: {extends: sttran_full, ram: {tau_r: 0.5}}
# Or a method with `localizer`, `mil`, `weights`, `fast_rcnn` or `seeds` replaced.
experiments: {}

compare: null             # the experiments and methods of summary.csv and report.html; null takes
                          # [words, sttran_full, sttran_plus] for open, and else [sttran_baseline, sttran_full]
compare_methods: [mil_objectness, tst_app]  # for localization's page, where `compare` names no method;
                          # a dataset that lacks the source for them gets patches
compare_given: []         # predcls, sgcls or both: more columns for summary.md and summary.tex
