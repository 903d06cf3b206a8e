import { Data } from "effect"

/**
 * Fail a resource's `content` with this to answer with the not-found error of the
 * client's revision.
 */
export class ResourceNotFound extends Data.TaggedError("ResourceNotFound") {}
