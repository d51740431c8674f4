"""From files to results: labelling, case folders, worklists and exports."""
