"""The Lengths tool: which captions are too long for an encoder to read?"""
