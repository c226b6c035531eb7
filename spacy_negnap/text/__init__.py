"""From a note's characters to the context that each mention is read in. No tokenizer is used.

Start at `contexts.find_contexts`. It cuts the note with `SegmentedNote`, whose steps are `lines`
(undo the wrapping), `sections` (find the headings) and `segments` (find sentences and list items).
`term_finder` is a separate way in, which finds the mentions of a term list.
"""
