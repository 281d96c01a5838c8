"""From a page's lines and rules to its blocks, by the conventions of typesetting.

It knows no PDF library. Sizes and distances without a unit are in ems: multiples of the type size.
"""
