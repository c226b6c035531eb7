"""How the bundled models and the tables of the docs are made. Only `cli` imports this package.

The workflows of project.yml run these commands, which use these modules:

    every workflow but adapt
        fetch                   commands/fetch.py, downloads.py

    train (the English classifier)
        corpus prepare          commands/corpus.py, mention_data/sources.py
        corpus mix              commands/corpus.py, mention_data/mixture.py
        model train, distil     mention_models.py

    train-languages (the multilingual classifier): the same, and
        corpus languages        commands/corpus.py, mention_data/multilingual.py
        model cut               commands/cut.py, multilingual_encoder.py

    scope, bioscope (the scope models)
        scope train             commands/scope_train.py, scope_models.py
        scope label             commands/scope_label.py, scope_teachers.py, scope_data/
        scope distil            commands/scope_distil.py

    compare-adaptation, study-scope (the studies that repeat the two papers)
        adapt source, compare   studies/
        scope study             studies/

No workflow runs `corpus chia`, `corpus teach` (mention_data/teacher_labels.py) or `corpus doubts`
(mention_data/doubts.py). The last two help to label more real mentions.

Blending, calibrating and distilling serve users' models too, and so are in `training`.
`processes.py` shares the work on a corpus among `--workers`.
"""
