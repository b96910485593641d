"""The suffixes of recordings."""

PLAIN_SOUND_SUFFIXES = {
    *(".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc"),
    *(".au", ".snd", ".caf", ".w64", ".rf64", ".sph", ".nist", ".voc"),
}
CODED_SOUND_SUFFIXES = {".m4a", ".m4b", ".aac", ".wma", ".amr", ".mka", ".ac3", ".wv"}
"""Sound that libsndfile cannot read."""
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".3gp", ".3g2", ".mkv", ".webm", ".avi", ".wmv", ".asf"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".flv", ".ogv", ".mxf", ".dv"),
}
RECORDING_SUFFIXES = PLAIN_SOUND_SUFFIXES | CODED_SOUND_SUFFIXES | VIDEO_SUFFIXES
