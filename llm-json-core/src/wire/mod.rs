//! Each API's JSON, in and out, with no HTTP.
