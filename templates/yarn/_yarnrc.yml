nodeLinker: node-modules
