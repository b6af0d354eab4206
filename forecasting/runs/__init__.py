"""An unattended run: is there anything new, is it safe, and how did it end?"""
