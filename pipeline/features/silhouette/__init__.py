"""Key-frame silhouette edges and the Hausdorff distance. Odoyo et al., JICCE 11(2), 2013."""
