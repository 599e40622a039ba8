package dev.bobbin.entity;

import com.fasterxml.jackson.annotation.JsonTypeInfo;

/** Something that can travel between managers. Unlike events, these are never stored. */
@JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
public interface Portable {}
