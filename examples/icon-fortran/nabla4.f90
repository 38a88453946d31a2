! stencils/calculate_nabla4.stencil in ICON's layout: edge number i lies at place mod(i-1, nproma)+1 of block
! (i-1)/nproma+1.
module nabla4_stencil
  use, intrinsic :: iso_fortran_env, only: wp => real64
  implicit none
  private
  public :: calculate_nabla4

contains

  subroutine calculate_nabla4(nproma, nlev, nblks_e, nblks_v, first_edge, last_edge, first_level, last_level, &
                              corner_idx, corner_blk, u_vert, v_vert, normal_u, normal_v, &
                              nabla2, inv_across, inv_along, nabla4)
    integer, intent(in) :: nproma, nlev, nblks_e, nblks_v, first_edge, last_edge, first_level, last_level
    ! The four corners of the two triangles at an edge. The first two are the edge's own ends.
    integer, intent(in) :: corner_idx(nproma, nblks_e, 4), corner_blk(nproma, nblks_e, 4)
    real(wp), intent(in) :: u_vert(nproma, nlev, nblks_v), v_vert(nproma, nlev, nblks_v)
    real(wp), intent(in) :: normal_u(4, nproma, nblks_e), normal_v(4, nproma, nblks_e)
    real(wp), intent(in) :: nabla2(nproma, nlev, nblks_e), inv_across(nproma, nblks_e), inv_along(nproma, nblks_e)
    real(wp), intent(inout) :: nabla4(nproma, nlev, nblks_e)

    integer :: jb, jk, je, corner, before_block
    real(wp) :: normal_wind(4), twice_here

    !$omp parallel do schedule(static) private(jk, je, corner, before_block, normal_wind, twice_here)
    do jb = (first_edge - 1)/nproma + 1, (last_edge - 1)/nproma + 1
      before_block = (jb - 1)*nproma
      do jk = first_level, last_level
        do je = max(first_edge - before_block, 1), min(last_edge - before_block, nproma)
          do corner = 1, 4
            associate (idx => corner_idx(je, jb, corner), blk => corner_blk(je, jb, corner))
              normal_wind(corner) = u_vert(idx, jk, blk)*normal_u(corner, je, jb) &
                                    + v_vert(idx, jk, blk)*normal_v(corner, je, jb)
            end associate
          end do
          twice_here = 2*nabla2(je, jk, jb)
          nabla4(je, jk, jb) = 4*((normal_wind(3) + normal_wind(4) - twice_here)*inv_across(je, jb)**2 &
                                  + (normal_wind(1) + normal_wind(2) - twice_here)*inv_along(je, jb)**2)
        end do
      end do
    end do
    !$omp end parallel do
  end subroutine calculate_nabla4

end module nabla4_stencil
