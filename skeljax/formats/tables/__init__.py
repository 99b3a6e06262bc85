"""Tables with a frame, a body or a joint in each row, in text files and workbooks.

`text` and `workbook` give a `Grid` of cells. `header` and `mocap` say what its columns are, `named` and `bare` make
poses of its rows, `takes` and `timing` put those in recordings and frames, and `reading` leads through these steps.
"""
