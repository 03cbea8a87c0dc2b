"""Second step: guess the layout, the columns' roles and the scale that a recipe leaves open."""
