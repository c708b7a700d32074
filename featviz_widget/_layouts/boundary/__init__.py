"""A model's prediction over a plane through its inputs.

A numeric column that the model reads as a category, as behind a `OneHotEncoder`, gets a band for each value that
occurs. It is found by asking the model a tiny step to either side of its values.

A column that is not numeric stays out of the principal components. A slice through a row keeps its gaps if the model
takes them. Shading follows the probability or the score of the predicted class, on a grid of 65 × 65.
"""
