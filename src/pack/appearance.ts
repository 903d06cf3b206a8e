/** How a server says that it should be shown, in the forms that a bundle and the registry take. */
import { Predicate } from "effect"
import { list, record } from "../kit/internal/json.ts"

export const BUNDLE_ICON = "mcpb-icon.png"

const PNG_SIGNATURE = Buffer.from("89504e470d0a1a0a", "hex")
const REGISTRY_TYPES = ["image/png", "image/jpeg", "image/jpg", "image/svg+xml", "image/webp"]
const MAX_REGISTRY_URL = 255

export interface Appearance {
  readonly title?: string | undefined
  readonly websiteUrl?: string | undefined
  /** A bundle shows only a PNG that it holds. */
  readonly png?: Buffer | undefined
  /** The registry takes only icons that are on the web. */
  readonly links?: ReadonlyArray<object> | undefined
  readonly hasIcons?: boolean
}

const text = (value: unknown) => (Predicate.isString(value) && value.trim()) || undefined

const pngIn = (src: unknown): Array<Buffer> => {
  const [, base64 = ""] = /^data:[^,]*;base64,(.*)$/is.exec(String(src)) ?? []
  const bytes = Buffer.from(base64, "base64")
  return bytes.subarray(0, PNG_SIGNATURE.length).equals(PNG_SIGNATURE) ? [bytes] : []
}

export const appearanceOf = (serverInfo: unknown): Appearance => {
  const { icons: listed, title, websiteUrl } = record(serverInfo)
  const icons = list(listed).map(record)
  const links = icons
    .filter(
      ({ src }) => String(src).startsWith("https://") && String(src).length <= MAX_REGISTRY_URL
    )
    .map(({ mimeType, sizes, src, theme }) => ({
      src,
      mimeType: REGISTRY_TYPES.find((type) => type === mimeType),
      sizes: sizes && list(sizes).filter((size) => /^(\d+x\d+|any)$/.test(String(size))),
      theme
    }))
  return {
    title: text(title),
    websiteUrl: URL.canParse(String(websiteUrl)) ? text(websiteUrl) : undefined,
    png: icons.flatMap(({ src }) => pngIn(src))[0],
    links: links.length > 0 ? links : undefined,
    hasIcons: icons.length > 0
  }
}

export const iconWarnings = ({ hasIcons, png }: Appearance): ReadonlyArray<string> =>
  hasIcons && png === undefined
    ? [
        'The MCPB bundle has no icon, because it needs a PNG file. Import one with "bytes:./icon.png", and add it to the icons in src/server.ts.'
      ]
    : []
