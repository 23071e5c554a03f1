"""What several sources share: JSON lines, patches, and finding files."""
