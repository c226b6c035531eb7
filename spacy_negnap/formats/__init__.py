"""Reading and writing users' files. Nothing here imports model code.

A *row* is one note as a dict, with `id`, `text` and perhaps `spans`. A *bad row* stands in for a
note that cannot be read, so that reading can go on. A file becomes rows in four steps, which
`files.py` runs:

1. `sources` opens the file and undoes gzip, and `charsets` decodes its bytes.
2. `detection` finds the format, and `catalogue` gives that format's reader.
3. The reader yields rows. A reader of tables hands its cells to `tables`, which makes the rows.
4. `notes` gives each row an id, and has `text_conversion` turn its markup into plain text.

Shared by all readers
    rows                 the reading options, bad rows, and the checks on a row
    limits               size limits
    unsupported_formats  recognises PDF, Word, images and so on, to refuse them by name
    folders              lists and opens the files of a folder or a zip archive
    folder_notes         chooses which of those files to read

Notes in plain files
    text_files, jsonl

Notes in tables
    delimited, excel, parquet, web_tables   the readers, and the writers of the first three
    line_records         from the lines of a CSV file to its records, despite bad quoting
    column_names         the usual names of each kind of column
    headers              finds the header among a table's first rows
    columns              decides which column holds the text, the id and so on
    split_notes          gathers the pieces of a note that is split over several rows
    piece_joiner         decides what goes between those pieces

Notes in hospital interchange formats
    hl7_messages, hl7_reports, hl7_versions   HL7 v2: messages, their reports, and corrections
    fhir                 FHIR's JSON
    cda, cda_narrative   C-CDA: a document's header, and the text of its sections
    clinical_documents   makes rows from the documents of all three
    attachments          decodes their base64 attachments

From markup to plain text
    html_text, hidden_html, rtf_text, escapes

Labelled data
    brat, docbin, negex, semeval   mentions
    starsem, bioscope    negation cues and scopes
    markup               this project's inline notation for written examples

Other jobs
    term_files, term_layouts   read a term list, and work out which column is which
    spacy_docs           makes a spaCy Doc from a row
    whole_files          writes a file so that it is either complete or absent
"""

from .files import read_rows

__all__ = ["read_rows"]
