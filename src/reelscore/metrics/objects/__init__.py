"""Does the video show the objects, colours, layout and place that its prompt names?"""
