"""The spaCy components, which `registry` makes. Each hands its work to `text` and `ml`.

terms       `clinical_terms`, from a Doc to `doc.ents`.
cues        `negation_cues`, from a Doc to `doc.spans["negation_cues"]`.
classifier  The two classifiers, from `doc.ents` to `span._.negated` and `span._.assertion`.
scope       `negation_scope`, from a Doc to `doc._.negations`.
"""
