"""From a note's characters to the context that each mention is read in. No tokenizer is used.

Start at `contexts.find_contexts`. It cuts the note with `SegmentedNote`, whose steps are `lines`
(undo the wrapping), `sections` (find the headings) and `segments` (find sentences and list items).
`term_finder` is a separate way in, which finds the mentions of a term list.

heading    The name of a section, such as "FAMILY HISTORY", which gives the section its kind.
segment    A sentence, a list item or a form field.
header     Any line that governs the segments below it, such as "Denies:" above "- fever". A
           heading may also be a header.
cue        Words such as "no" or "mother" that may give a mention an attribute.
context    The text that the model reads for a mention: its segment, after the segment's headers.
"""
