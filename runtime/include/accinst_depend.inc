! Sources of format 1 include this in place of accinst_depend_on.inc.
      interface accinst_depend
        subroutine accinst_depend0(order, item)
          character(*), intent(in) :: order
          class(*), intent(in) :: item
        end subroutine
        subroutine accinst_depend1(order, item)
          character(*), intent(in) :: order
          class(*), intent(in) :: item(:)
        end subroutine
        subroutine accinst_depend2(order, item)
          character(*), intent(in) :: order
          class(*), intent(in) :: item(:,:)
        end subroutine
        subroutine accinst_depend3(order, item)
          character(*), intent(in) :: order
          class(*), intent(in) :: item(:,:,:)
        end subroutine
        subroutine accinst_depend4(order, item)
          character(*), intent(in) :: order
          class(*), intent(in) :: item(:,:,:,:)
        end subroutine
        subroutine accinst_depend5(order, item)
          character(*), intent(in) :: order
          class(*), intent(in) :: item(:,:,:,:,:)
        end subroutine
        subroutine accinst_depend6(order, item)
          character(*), intent(in) :: order
          class(*), intent(in) :: item(:,:,:,:,:,:)
        end subroutine
        subroutine accinst_depend7(order, item)
          character(*), intent(in) :: order
          class(*), intent(in) :: item(:,:,:,:,:,:,:)
        end subroutine
      end interface
