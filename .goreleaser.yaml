# Staple needs cgo, so each platform's release is made on that platform:
#
#   goreleaser release --snapshot --clean
version: 2
project_name: staple

before:
  hooks:
    - go run ./internal/manual .ci/tools/extras
    - .ci/notices

builds:
  - &native
    id: linux-amd64
    targets: [linux_amd64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "linux-amd64" }}'
    env: [CGO_ENABLED=1]
    flags: [-trimpath]
    tags: [nodynamic] # always the embedded HEIC decoder, whatever libheif a machine has
    ldflags: ["-s -w -X github.com/staple/staple/cli.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *native
    id: linux-arm64
    targets: [linux_arm64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "linux-arm64" }}'
  - <<: *native
    id: darwin-amd64
    targets: [darwin_amd64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "darwin-amd64" }}'
  - <<: *native
    id: darwin-arm64
    targets: [darwin_arm64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "darwin-arm64" }}'

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files:
      - README.md
      - CHANGELOG.md
      - LICENSE
      - THIRD_PARTY_NOTICES.md
      - docs/*
      - { src: .ci/tools/extras/THIRD_PARTY_LICENSES.txt, strip_parent: true }
      - { src: .ci/tools/extras/man/*, dst: man, strip_parent: true }
      - { src: .ci/tools/extras/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    description: A terminal coding agent that takes any file
    homepage: https://github.com/staple/staple
    maintainer: The Staple authors <maintainers@users.noreply.staple.example>
    license: MIT
    section: devel
    dependencies: [libc6]
    recommends: [bubblewrap, ca-certificates, git]
    suggests: [wl-clipboard, xclip]
    contents:
      - { src: .ci/tools/extras/man/*, dst: /usr/share/man/man1/ }
      - { src: .ci/tools/extras/completions/staple.bash, dst: /usr/share/bash-completion/completions/staple }
      - { src: .ci/tools/extras/completions/_staple, dst: /usr/share/zsh/vendor-completions/_staple }
      - { src: .ci/tools/extras/completions/staple.fish, dst: /usr/share/fish/vendor_completions.d/staple.fish }
      - { src: .ci/tools/extras/THIRD_PARTY_LICENSES.txt, dst: /usr/share/doc/staple/THIRD_PARTY_LICENSES.txt }
      - { src: THIRD_PARTY_NOTICES.md, dst: /usr/share/doc/staple/THIRD_PARTY_NOTICES.md }
      - { src: LICENSE, dst: /usr/share/doc/staple/copyright }

release:
  github: { owner: staple, name: staple }
  draft: true

checksum:
  name_template: "checksums_{{ .Runtime.Goos }}_{{ .Runtime.Goarch }}.txt"

changelog:
  disable: true # CHANGELOG.md is kept instead
