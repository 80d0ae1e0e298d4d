format: jb-book
root: book/welcome
parts:
  - caption: The lesson
    chapters:
      - file: book/recognising/index
        sections: [{glob: "book/recognising/[0-9]*"}]
