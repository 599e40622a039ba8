package dev.bobbin.model;

import java.util.List;

/** An authenticated user. An administrator of the cluster passes every access check. */
public record Caller(String user, List<String> groups, boolean administrator) {}
