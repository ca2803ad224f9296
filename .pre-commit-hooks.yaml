- id: ratchet
  name: stepstone ratchet
  description: Fails a commit that adds JavaScript, hatches or casts.
  entry: stepstone check --ratchet --staged
  language: python
  files: \.[cm]?[jt]sx?$
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
