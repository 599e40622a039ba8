package dev.bobbin.demand;

import dev.bobbin.model.Resources;

/**
 * One way to serve a request.
 *
 * @param place the host or rack to look in, or {@code *}
 * @param row the row that pays for the container
 */
public record Choice(Locality locality, String place, String row, Resources size) {}
