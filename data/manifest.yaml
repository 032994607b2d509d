# The default study, which `make book` builds.
title: pathbook

cohorts:
  vizcarra:
    title: Amyloid, published counts
    kind: amyloid_counts
    source: vizcarra2020
    evidence: published
  wong:
    title: Amyloid, expert-labelled tiles
    kind: amyloid_tiles
    source: wong2023
    evidence: independent
    note: Each tile was chosen for holding a box, so precision here flatters a whole slide.
  wong_slides:
    title: Amyloid, slides made of real tiles
    kind: amyloid_slides
    source: wong2023_slides
    evidence: independent
    note: Each slide is a set of test tiles laid on glass. They were chosen for their plaques, so these are no brain's densities.
  simulated_amyloid:
    title: Amyloid, simulated slides
    kind: amyloid_slides
    simulate: {seed: 0}
    evidence: simulated
    note: The sections are miniatures, and their deposits were planted at densities set by the grades.
  allen:
    title: Tau, Allen donors
    kind: tau_burdens
    source: allen_at8
    evidence: independent
    note: >-
      These are parietal sections of aged donors, measured by the Allen Institute's own method.
      Braak V and VI are called AD here, as in the paper, which used frontal sections.
  simulated_tau:
    title: Tau, simulated slides
    kind: tau_slides
    simulate: {seed: 0}
    evidence: simulated
    note: The sections are miniatures, and the differences between their diseases were planted.
  simulated_null:
    title: Tau, simulated control
    kind: tau_slides
    simulate: {seed: 1, disease_effect: false, cases: [8, 8, 8], width_px: 2048}
    evidence: simulated
    note: In this control cohort the diagnosis has no effect on the slide, so no analysis should find one.
    parameters:
      tau_segmentation: {compare_unet: false}
      tau_morphology: {n_embedded: 0}
      tau_mil: {n_embedded: 0}
  dab_slide:
    title: One real DAB slide
    kind: tau_slides
    source: dab_slide
    evidence: independent
    note: This slide is not brain. It shows a real scanner file being measured, and says nothing about tau.
  mouse:
    title: 3D, one real volume
    kind: volumes
    source: mouse_volume
    evidence: independent
    note: This is mouse brain with no outcome. It shows a real volume being read and cut up.
    chapters: [volume_patches]
  phantoms:
    title: 3D, phantoms of two classes
    kind: volumes
    simulate: {seed: 0, second_modality: true}
    evidence: simulated
    note: The volumes are miniatures of hollow cells, whose shapes alone differ between the classes.
  phantoms_survival:
    title: 3D, phantoms with survival times
    kind: volumes
    simulate: {seed: 1, design: survival, cases: 150}
    evidence: simulated
    note: The volumes are miniatures of hollow cells, and the commonest of three shapes sets the hazard.
    chapters: [volume_attributions]
  phantoms_bright:
    title: 3D, phantoms with a shortcut
    kind: volumes
    simulate: {seed: 0, shortcut: true}
    evidence: simulated
    note: As in the paper's phantoms, abnormal cells are brighter as well as longer.
    chapters: [volume_survival]
    parameters:
      volume_survival: {explore: false}
  phantoms_depth:
    title: 3D, phantoms that differ only in depth
    kind: volumes
    simulate: {seed: 2, design: depth, cases: 60}
    evidence: simulated
    note: One class is stretched along depth, so any one plane looks the same in both.
    chapters: [volume_survival]
    parameters:
      volume_survival: {explore: false}

sources:
  mouse_volume:
    credit: Twelve planes of mouse brain from the tests of BrainGlobe's cellfinder.
    licence: "BSD-3-Clause"
    listing: mouse_volume/files.csv
  tang2019:
    credit: UC Davis slide counts and grades from Tang et al. 2019.
    licence: "MIT"
    files:
      CNN_vs_CREAD.csv:
        url: https://raw.githubusercontent.com/keiserlab/plaquebox-paper/36d8c17e799a3d46259b4dbf01d53fc1756ebf21/data/CSVs/CNN_vs_CREAD.csv
        sha256: f37f77c03f869f3987d18d57fd5699d784574f6921afc87f58d61ee8080c4400
  vizcarra2020:
    credit: Emory slide counts and grades from Vizcarra et al. 2020.
    licence: "none stated"
    files:
      Emory_data.csv:
        url: https://raw.githubusercontent.com/gutmanlab/Emory_Plaquebox_Paper/10b51dbbf0e9d2c32d8ffe48afcc32850c797f7d/CSVs/Emory_data.csv
        sha256: 045b0a998c4e72b6415419373327b6e81acc7dc0a49e32fcbb4316721067d0f5
  wong2023:
    credit: Tiles and expert boxes from Wong et al. 2023.
    licence: "MIT"
    listing: wong2023/files.csv
  allen_aging:
    credit: Allen Institute, Aging, Dementia and TBI study (Miller et al. 2017).
    licence: "Allen Institute terms: research and non-commercial use, with citation"
    files:
      DonorInformation.csv:
        url: https://raw.githubusercontent.com/brilliantFire/Allen-aging-dementia-TBI/05eb335fd95dbd25da7dd6ce633f725bf3708171/data/DonorInformation.csv
        sha256: 80f71925e01ecb8f492c379c751b69e059f213a24a0a7cda881713e609cfaea9
      ProteinAndPathologyQuantifications.csv:
        url: https://raw.githubusercontent.com/brilliantFire/Allen-aging-dementia-TBI/05eb335fd95dbd25da7dd6ce633f725bf3708171/data/ProteinAndPathologyQuantifications.csv
        sha256: 174cf70f49468a5c7bc13b645943db1e9a776da826b23847cd7e639cc3a9b7fc
  slides:
    credit: A test slide of the MSK MIND luna project.
    licence: "Apache-2.0 (repository)"
    files:
      1065626.svs:
        url: https://raw.githubusercontent.com/msk-mind/luna/ea79b81f64b4dbfc19c93a5af5073960fb5de6c0/tests/testdata/pathology/1065626.svs
        sha256: e932d6e4daac9abae2d52b851d2cad5f3c093e30711241b298ed25917e65e289
