"""The review page: one HTML file on which people check labels, and the files that it saves.

It is handed labelled rows and other plain data, and knows nothing of the run or the model.
"""
