"""Arrays and frames in, frames out. Internal: the public interface is `study` and `trainables`."""
