format: jb-book
root: book/welcome
parts:
  - caption: The lesson
    chapters:
      - file: book/recognising/index
        sections: [{glob: "book/recognising/[0-9]*"}]
  - caption: Going further
    chapters:
      - file: book/further/false-positives/index
        sections: [{glob: "book/further/false-positives/[0-9]*"}]
      - file: book/further/remedies/index
        sections: [{glob: "book/further/remedies/[0-9]*"}]
      - file: book/further/gee/index
        sections: [{glob: "book/further/gee/[0-9]*"}]
      - file: book/further/marginal/index
        sections: [{glob: "book/further/marginal/[0-9]*"}]
      - file: book/further/beyond/index
        sections: [{glob: "book/further/beyond/[0-9]*"}]
      - file: book/further/own-data/index
        sections: [{glob: "book/further/own-data/[0-9]*"}]
