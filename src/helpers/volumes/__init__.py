"""Reading, patching and encoding 3D images. Arrays are depth, row, column, channel."""
