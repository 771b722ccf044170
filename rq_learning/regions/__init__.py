"""Ways to divide a continuous space: which states neighbour this one, with what effect?"""
