# Each stage lists its inputs, then the code that it imports; tests/test_dvc_deps.py keeps the two in step.
stages:
  demo:
    foreach: ${demo.sets}
    do:
      cmd: python -m stages.demo
      deps: [stages/demo.py, vitdd/demo, vitdd/labels.py, vitdd/paths.py]
      params: [demo]
      outs: [artifacts/demo]

  ingest:
    cmd: python -m stages.ingest
    deps: [
      "${ingest.data}", stages/ingest.py, vitdd/data/drivers, vitdd/data/duplicates.py, vitdd/data/ingest.py,
      vitdd/data/listing.py, vitdd/data/store.py, vitdd/data/tables.py, vitdd/data/tidy.py, vitdd/data/tree.py,
      vitdd/files.py, vitdd/images.py, vitdd/labels.py, vitdd/manifests.py, vitdd/parallel.py, vitdd/paths.py]
    params: [ingest]
    outs: [artifacts/frames]

  ingest_faces:
    cmd: python -m stages.ingest_faces
    deps: [
      "${ingest_faces.data}", stages/ingest_faces.py, vitdd/data/duplicates.py, vitdd/data/emotions,
      vitdd/data/ingest.py, vitdd/data/listing.py, vitdd/data/store.py, vitdd/data/tables.py, vitdd/data/tidy.py,
      vitdd/data/tree.py, vitdd/files.py, vitdd/images.py, vitdd/labels.py, vitdd/manifests.py, vitdd/parallel.py,
      vitdd/paths.py]
    params: [ingest_faces]
    outs: [artifacts/emotion_faces]

  faces:
    cmd: python -m stages.faces
    deps: [
      artifacts/frames, "${faces.detector_file}", stages/faces.py, vitdd/data/store.py, vitdd/faces, vitdd/files.py,
      vitdd/images.py, vitdd/manifests.py, vitdd/onnx_session.py, vitdd/parallel.py, vitdd/paths.py]
    params: [faces, ingest_faces.size]
    outs: [artifacts/faces]

  unlabelled:
    cmd: python -m stages.unlabelled
    deps: [
      "${unlabelled.data}", artifacts/faces/detector.onnx, stages/unlabelled.py, vitdd/data/duplicates.py,
      vitdd/data/ingest.py, vitdd/data/listing.py, vitdd/data/store.py, vitdd/data/tables.py, vitdd/data/tree.py,
      vitdd/faces/config.py, vitdd/faces/crop.py, vitdd/faces/detectors.py, vitdd/faces/extract.py, vitdd/files.py,
      vitdd/images.py, vitdd/manifests.py, vitdd/onnx_session.py, vitdd/parallel.py, vitdd/paths.py]
    params: [unlabelled, faces, ingest.size, ingest.max_skipped, ingest_faces.size]
    outs: [artifacts/unlabelled]

  split:
    cmd: python -m stages.split
    deps: [
      artifacts/frames, stages/split.py, vitdd/data/config.py, vitdd/data/listing.py, vitdd/data/splits.py,
      vitdd/data/store.py, vitdd/files.py, vitdd/labels.py, vitdd/manifests.py, vitdd/paths.py]
    params: [split]
    outs: [artifacts/split.parquet]

  teacher:
    cmd: python -m stages.teacher
    deps: [
      artifacts/emotion_faces, "${teacher.start_from}", stages/teacher.py, vitdd/data/store.py,
      vitdd/evaluation/metrics.py, vitdd/files.py, vitdd/labels.py, vitdd/manifests.py, vitdd/models,
      vitdd/parallel.py, vitdd/paths.py, vitdd/runs/inputs.py, vitdd/runs/teacher.py, vitdd/runs/train.py,
      vitdd/training]
    params: [teacher, compute.device, compute.precision, compute.compile, compute.processes, compute.machines]
    outs: [artifacts/teacher]
    metrics: [{reports/teacher.json: {cache: false}}]

  pseudo_labels:
    cmd: python -m stages.pseudo_labels
    deps: [
      artifacts/frames, artifacts/faces, artifacts/teacher, stages/pseudo_labels.py, vitdd/data/store.py,
      vitdd/evaluation/metrics.py, vitdd/files.py, vitdd/labels.py, vitdd/manifests.py, vitdd/models, vitdd/paths.py,
      vitdd/runs/inputs.py, vitdd/runs/pseudo_labels.py, vitdd/training/config.py, vitdd/training/examples.py,
      vitdd/training/hardware.py, vitdd/training/infer.py]
    params: [compute.device, compute.precision]
    outs: [artifacts/pseudo_labels.parquet]

  student:
    cmd: python -m stages.student
    deps: [
      artifacts/frames, artifacts/faces, artifacts/pseudo_labels.parquet, artifacts/split.parquet,
      "${student.start_from}", stages/student.py, vitdd/data/store.py, vitdd/files.py, vitdd/labels.py,
      vitdd/manifests.py, vitdd/models, vitdd/parallel.py, vitdd/paths.py, vitdd/runs/inputs.py,
      vitdd/runs/student.py, vitdd/runs/train.py, vitdd/training]
    params: [lr, student, compute.device, compute.precision, compute.compile, compute.processes, compute.machines]
    outs: [artifacts/runs/student/model.safetensors]

  evaluate:
    cmd: python -m stages.evaluate
    deps: [
      artifacts/frames, artifacts/faces, artifacts/unlabelled, artifacts/split.parquet,
      artifacts/runs/student/model.safetensors, stages/evaluate.py, vitdd/csv_files.py, vitdd/data/config.py,
      vitdd/data/listing.py, vitdd/data/splits.py, vitdd/data/store.py, vitdd/evaluation/calibration.py,
      vitdd/evaluation/metrics.py, vitdd/evaluation/predictions.py, vitdd/evaluation/published.py,
      vitdd/evaluation/summary.py, vitdd/files.py, vitdd/labels.py, vitdd/manifests.py, vitdd/models, vitdd/paths.py,
      vitdd/runs/inputs.py, vitdd/runs/score.py, vitdd/training/config.py, vitdd/training/examples.py,
      vitdd/training/hardware.py, vitdd/training/infer.py]
    params: [compute.device, compute.precision]
    outs: [
      artifacts/runs/student/predictions.parquet, artifacts/runs/student/features.npy, {reports/plots: {cache: false}}]
    metrics: [{reports/metrics.json: {cache: false}}]

  variants:
    foreach: ${variants}
    do:
      cmd: python -m stages.variants ${key}
      deps: [
        artifacts/frames, artifacts/faces, artifacts/unlabelled, artifacts/pseudo_labels.parquet,
        "${student.start_from}", stages/variants.py, vitdd/data/config.py, vitdd/data/listing.py,
        vitdd/data/splits.py, vitdd/data/store.py, vitdd/evaluation/calibration.py, vitdd/evaluation/metrics.py,
        vitdd/evaluation/predictions.py, vitdd/files.py, vitdd/labels.py, vitdd/manifests.py, vitdd/models,
        vitdd/parallel.py, vitdd/paths.py, vitdd/runs/inputs.py, vitdd/runs/score.py, vitdd/runs/student.py,
        vitdd/runs/train.py, vitdd/training]
      params: [
        "variants.${key}", lr, student, split, compute.device, compute.precision, compute.compile, compute.processes,
        compute.machines]
      outs: ["artifacts/runs/${key}"]

  baselines:
    foreach: ${baselines}
    do:
      cmd: python -m stages.baselines ${key}
      deps: [
        artifacts/frames, artifacts/unlabelled, "${cnn.start_from}", stages/baselines.py, vitdd/data/config.py,
        vitdd/data/listing.py, vitdd/data/splits.py, vitdd/data/store.py, vitdd/evaluation/calibration.py,
        vitdd/evaluation/metrics.py, vitdd/evaluation/predictions.py, vitdd/files.py, vitdd/labels.py,
        vitdd/manifests.py, vitdd/models, vitdd/parallel.py, vitdd/paths.py, vitdd/runs/inputs.py,
        vitdd/runs/score.py, vitdd/runs/train.py, vitdd/training]
      params: [
        "baselines.${key}", cnn, split, compute.device, compute.precision, compute.compile, compute.processes,
        compute.machines]
      outs: ["artifacts/runs/${key}"]

  ensembles:
    cmd: python -m stages.ensembles
    deps: [
      artifacts/runs, stages/ensembles.py, vitdd/csv_files.py, vitdd/evaluation/combine.py,
      vitdd/evaluation/config.py, vitdd/evaluation/ensembles.py, vitdd/evaluation/metrics.py,
      vitdd/evaluation/neighbours.py, vitdd/evaluation/predictions.py, vitdd/files.py, vitdd/kaggle.py,
      vitdd/labels.py, vitdd/manifests.py, vitdd/paths.py, vitdd/runtime/table_files.py]
    params: [ensembles]
    outs: [artifacts/ensembles]

  distill:
    cmd: python -m stages.distill
    deps: [
      artifacts/frames, artifacts/faces, artifacts/unlabelled, artifacts/split.parquet, "${distill.teacher}",
      "${distill.start_from}", stages/distill.py, vitdd/data/duplicates.py, vitdd/data/store.py,
      vitdd/evaluation/calibration.py, vitdd/evaluation/combine.py, vitdd/evaluation/metrics.py,
      vitdd/evaluation/predictions.py, vitdd/files.py, vitdd/images.py, vitdd/labels.py, vitdd/manifests.py,
      vitdd/models, vitdd/parallel.py, vitdd/paths.py, vitdd/runs/distill.py, vitdd/runs/inputs.py,
      vitdd/runs/score.py, vitdd/runs/train.py, vitdd/training]
    params: [distill, compute.device, compute.precision, compute.compile, compute.processes, compute.machines]
    outs: [artifacts/edge]

  export:
    cmd: python -m stages.export
    deps: [
      artifacts/frames, artifacts/faces, artifacts/split.parquet, artifacts/runs/student, artifacts/edge,
      stages/export.py, vitdd/data/config.py, vitdd/data/listing.py, vitdd/data/splits.py, vitdd/data/store.py,
      vitdd/evaluation/metrics.py, vitdd/evaluation/predictions.py, vitdd/evaluation/published.py, vitdd/export,
      vitdd/faces/detectors.py, vitdd/files.py, vitdd/images.py, vitdd/labels.py, vitdd/manifests.py, vitdd/models,
      vitdd/onnx_session.py, vitdd/parallel.py, vitdd/paths.py, vitdd/runs/inputs.py, vitdd/runtime/blocked.py,
      vitdd/runtime/model_file.py, vitdd/runtime/seal.py, vitdd/training/config.py, vitdd/training/examples.py,
      vitdd/training/hardware.py, vitdd/training/infer.py]
    params: [export, compute.device, compute.precision]
    outs: [artifacts/models]
    metrics: [{reports/export.json: {cache: false}}]

  compare:
    cmd: python -m stages.compare
    deps: [
      artifacts/runs, artifacts/edge, artifacts/ensembles, stages/compare.py, vitdd/data/config.py,
      vitdd/data/listing.py, vitdd/data/splits.py, vitdd/evaluation/comparison.py, vitdd/evaluation/metrics.py,
      vitdd/evaluation/predictions.py, vitdd/evaluation/published.py, vitdd/files.py, vitdd/labels.py,
      vitdd/manifests.py, vitdd/paths.py]
    params: [variants, baselines, ensembles]
    outs: [reports/comparison.parquet, {reports/comparison.md: {cache: false}}]

  report:
    cmd: python -m stages.report
    deps: [
      artifacts/frames, artifacts/faces, artifacts/teacher, artifacts/pseudo_labels.parquet, artifacts/runs/student,
      artifacts/models, reports/export.json, reports/comparison.parquet, vitdd/report/templates/base.html,
      vitdd/report/templates/report.html, stages/report.py, vitdd/data/config.py, vitdd/data/listing.py,
      vitdd/data/splits.py, vitdd/data/store.py, vitdd/evaluation/comparison.py, vitdd/evaluation/metrics.py,
      vitdd/evaluation/predictions.py, vitdd/evaluation/published.py, vitdd/files.py, vitdd/git.py,
      vitdd/inspection/queries.py, vitdd/labels.py, vitdd/manifests.py, vitdd/models, vitdd/paths.py,
      vitdd/report/attention.py, vitdd/report/attention_figure.py, vitdd/report/figures.py, vitdd/report/pages.py,
      vitdd/report/pictures.py, vitdd/report/report.py]
    outs: [reports/index.html, reports/figures]

plots:
  - Loss:
      x: epoch
      y: {reports/plots/learning.csv: [train_loss, val_loss]}
      y_label: loss
  - Validation accuracy:
      x: epoch
      y: {reports/plots/learning.csv: val_accuracy}
  - Confusion on the test split:
      template: confusion_normalized
      x: predicted
      y: {reports/plots/confusion.csv: actual}
  - Test accuracy by class:
      template: bar_horizontal
      x: accuracy
      y: {reports/plots/classes.csv: activity}
  - Balanced accuracy by test driver:
      template: bar_horizontal
      x: balanced_accuracy
      y: {reports/plots/drivers.csv: driver}
